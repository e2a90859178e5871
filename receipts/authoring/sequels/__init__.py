"""Make cases from meta-analysis tables: earlier trials are the evidence for a later one."""
