"""Many questions at once: in this process, in worker processes, or on a Dask cluster."""

from legos_py.analysis.parallel.lanes import check_many

__all__ = ["check_many"]
