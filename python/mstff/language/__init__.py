"""Questions and answers in words.

`words` cuts a question into tokens, `phrases` joins them into terms, `requests` makes the query,
and `sentences` words the answer. `prompts` and `boxes` are for the language model.
"""
