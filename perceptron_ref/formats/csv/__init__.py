"""The CSV reader. A file passes through records, layout, columns, features and labels."""
