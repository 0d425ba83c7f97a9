SECRET_KEY = "temporary"
