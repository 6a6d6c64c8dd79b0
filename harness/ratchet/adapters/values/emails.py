"""The form of an email address, which both the email normalizer and the schema's `format` demand."""

import re

EMAIL = re.compile(r"[\w!#$%&'*+/=?^`{|}~-]+(?:\.[\w!#$%&'*+/=?^`{|}~-]+)*@(?:[^\W_][\w-]*\.)+[^\W\d_][\w-]+")
# For polars: addresses that are valid and already have their domain in lower case.
PLAIN_EMAIL = r"^[A-Za-z0-9_+-]+(?:\.[A-Za-z0-9_+-]+)*@(?:[a-z0-9][a-z0-9-]*\.)+[a-z]{2,}$"
