"""An operator folder as a subject: its own C++, compiled against stand-in headers, then run and proved."""
