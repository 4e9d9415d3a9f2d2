"""`skxai explain` on several workers, and into a folder of parts that survives a killed job."""

from skxai._cli.explaining.large_jobs.job import LargeJob
from skxai._cli.explaining.large_jobs.stamps import make_stamp

__all__ = ["LargeJob", "make_stamp"]
