"""Stand-ins for real boards and a phone, quirks included, that work the mock table through real drivers."""
