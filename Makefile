BIN := .venv/bin

.PHONY: proto
proto:
	$(BIN)/python tools/generate.py

-include make/*.mk
