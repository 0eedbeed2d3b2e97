"""What can be known of a map from its WAD: geometry, mechanisms and ways through."""
