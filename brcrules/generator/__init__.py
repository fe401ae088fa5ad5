"""Makes small suites of adversarial cases, and scores suites by what they reach and the mutants they kill."""
