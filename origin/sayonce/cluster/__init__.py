"""What several origins share through Valkey. It can read no audio or text, and they carry on without it."""
