"""The transformer, its tokens, its visibility rule and its cache. Needs torch alone."""
