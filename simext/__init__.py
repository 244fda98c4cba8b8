"""Fast, exact similarity between sparse text vectors under any measure."""

import pkgutil

# In a checkout this folder hides the installed package, which holds the compiled modules.
__path__ = pkgutil.extend_path(__path__, __name__)

from simext._core import isa
from simext._measures import Measure, measure, measures
from simext._results import Neighbors, Pairs
from simext._search import join, paired, pairwise, top_k
