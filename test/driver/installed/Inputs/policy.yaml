# The default policy.
