"""What a pack claims, as obligations for the engine, and how a case is replayed against those claims."""
