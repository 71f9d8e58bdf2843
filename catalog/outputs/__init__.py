"""SQL results, exports, plots and the report."""
