.PHONY: bench-gate bench-override bench-harness bench-deferral

bench-gate: dev redis
	$(BIN)/python benchmarks/gate.py $(ARGS)

bench-override: dev redis
	PYTHONPATH=tests $(BIN)/python benchmarks/override.py $(ARGS)

bench-harness: dev
	$(BIN)/python benchmarks/harness.py

bench-deferral: dev
	$(BIN)/python examples/triage/compare.py $(ARGS)
