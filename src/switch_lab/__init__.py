"""Test sets, experiments, training, reports and video."""
