"""`make test-aws`: the tests that only a real account can settle. See docs/acceptance.md."""
