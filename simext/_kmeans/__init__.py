"""k-means without scikit-learn, for the estimator, the studies and Dask."""
