"""The gate service."""
