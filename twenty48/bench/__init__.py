"""Speed measurements, as ratios against baselines in the same run."""
