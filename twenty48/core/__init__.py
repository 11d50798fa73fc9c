"""What every layer uses: errors, stopping, settings, parts and digests of code."""
