"""report.html: one file that holds its scripts, styles and data, and opens with no network."""
