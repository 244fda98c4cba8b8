"""k-means without scikit-learn. The estimator, the command and Dask all come in through fit.py."""
