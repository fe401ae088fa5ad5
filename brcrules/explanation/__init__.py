"""Says in words and numbers why a case gets its plan."""
