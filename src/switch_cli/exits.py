"""The exit statuses of every command, besides 0."""

FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130
