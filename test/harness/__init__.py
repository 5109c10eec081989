"""What the fixtures are made of. docs/development.md describes them."""
