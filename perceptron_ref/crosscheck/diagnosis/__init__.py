"""Proposes hypotheses and explains failures. Only `verdict` can accept a hypothesis."""
