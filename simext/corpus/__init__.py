"""Reading users' documents from files and folders.

`_files` turns a path into bytes and text. Each `Format` turns those into named columns, a batch
at a time. `_columns` says which hold the text, label and id, and `Source` puts the three together.
"""

from simext.corpus._read import Table, read_corpus, read_table
from simext.corpus._records import Corpus, label_key
from simext.corpus._source import Source

__all__ = ["Corpus", "Source", "Table", "label_key", "read_corpus", "read_table"]
