"""The closed loop: variants, maps and seeds played on all cores or over a LAN, and the report."""
