"""Conversion, validation and the proved arithmetic behind the public modules."""
