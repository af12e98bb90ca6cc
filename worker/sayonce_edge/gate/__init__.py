"""The gate: telling Devanagari language from noise."""
