"""What every service shares: settings, gRPC in both directions, health and metrics."""

import os

# Read when gRPC's core starts. Its fork handlers can hang a process that starts an engine while
# calls are open, and our children never use the parent's channels.
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
# Failed calls are reported once, by us; the core would add a line for every attempt.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
