"""Search, k-means and dedupe over blocks that stay on the workers of a dask.distributed cluster.

A list of blocks is a list of futures of matrices (for dedupe, of lists of texts), whose rows are
numbered through the list.
Tasks use one thread by default, since workers run several at once.
"""

try:
    from simext.dask._dedupe import dedupe
    from simext.dask._kmeans import Clustering, kmeans
    from simext.dask._search import join, top_k
except ModuleNotFoundError as error:
    raise ImportError("simext.dask needs Dask: install simext with the extra [dask]") from error

__all__ = ["Clustering", "dedupe", "join", "kmeans", "top_k"]
