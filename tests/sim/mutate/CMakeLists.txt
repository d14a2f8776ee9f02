crosstalk_python_tests(mutate FILES mutate_test.py)
