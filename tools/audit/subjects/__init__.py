"""A file for each module of std or each subject, with a function `audit(a: Audit)`."""
