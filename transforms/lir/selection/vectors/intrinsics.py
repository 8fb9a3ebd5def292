from .code import Forms

FORMS = Forms()
