"""Seeded, resumable campaigns of steady RANS cases with SU2."""
