"""The simulator, teacher and metrics of AVDN's ANDH benchmark, with its oddities, so that figures are comparable."""
