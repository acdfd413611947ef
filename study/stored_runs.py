from .stored.runs import load_partition, load_run, save_result

__all__ = ["load_partition", "load_run", "save_result"]
