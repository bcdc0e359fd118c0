"""Compare std with NumPy, SciPy, pandas, scikit-learn and PyTorch. See docs/testing.md."""
