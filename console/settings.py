"""Django's settings. Those that an operator may change are read by `startup.environment`."""

from datetime import timedelta
from pathlib import Path

import django_stubs_ext
from django.forms.renderers import TemplatesSetting

from .startup import environment, secret_keys

django_stubs_ext.monkeypatch()

_PACKAGE = Path(__file__).resolve().parent
_IN_CHECKOUT = (_PACKAGE.parent / "manage.py").exists() and (_PACKAGE.parent / "templates").is_dir()
# A wheel carries the templates and static files inside this package.
_ASSETS = _PACKAGE.parent if _IN_CHECKOUT else _PACKAGE

INTERLOCK_HOME = environment.home((_ASSETS if _IN_CHECKOUT else Path.home()) / ".interlock")
INTERLOCK_LOOKUP_SECONDS = environment.positive("INTERLOCK_LOOKUP_SECONDS", 5)
INTERLOCK_LOOKUP_BYTES = int(environment.positive("INTERLOCK_LOOKUP_BYTES", 1_000_000))
INTERLOCK_ACTION_SECONDS = environment.positive("INTERLOCK_ACTION_SECONDS", 10)
INTERLOCK_TURN_SECONDS = environment.positive("INTERLOCK_TURN_SECONDS", 20)
INTERLOCK_BROWSERS = max(1, int(environment.positive("INTERLOCK_BROWSERS", 4)))
INTERLOCK_BROWSER_IDLE_SECONDS = environment.positive("INTERLOCK_BROWSER_IDLE_SECONDS", 300)
INTERLOCK_BODY_BYTES = 1_000_000
INTERLOCK_KEY_RATE = max(1, environment.positive("INTERLOCK_KEY_RATE", 30_000))
INTERLOCK_METRICS_TOKEN = environment.metrics_token()
INTERLOCK_OIDC = environment.single_sign_on()
INTERLOCK_MODEL = environment.model()
INTERLOCK_HANDLERS = environment.handlers()
INTERLOCK_ADVISER_STEPS = environment.adviser_steps()

EMAIL_HOST, EMAIL_PORT, EMAIL_USE_TLS, EMAIL_USE_SSL = environment.mail_server()
EMAIL_HOST_USER, EMAIL_HOST_PASSWORD, DEFAULT_FROM_EMAIL = environment.mail_account(required=bool(EMAIL_HOST))
EMAIL_TIMEOUT = 10

# The raw CELERY_BROKER_URL variable would override the first setting, but not the read and write URLs.
CELERY_BROKER_URL = CELERY_BROKER_READ_URL = CELERY_BROKER_WRITE_URL = environment.broker()
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_timeout": 5, "socket_connect_timeout": 2, "ack_emulation": False}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_DEFAULT_QUEUE = "interlock"
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_BEAT_SCHEDULE = {"sweep": {"task": "interlock.sweep", "schedule": 5, "options": {"expires": 5}}}

INTERLOCK_KEY_FILE = INTERLOCK_HOME / "secret.key"
SECRET_KEY, *SECRET_KEY_FALLBACKS = secret_keys.read_keys(INTERLOCK_KEY_FILE)
DATABASES = {"default": environment.database(INTERLOCK_HOME / "interlock.sqlite3")}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = environment.time_zone()
USE_I18N = False

ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if _url := environment.public_url():
    ALLOWED_HOSTS.append(str(_url.hostname))
    CSRF_TRUSTED_ORIGINS = [f"{_url.scheme}://{_url.netloc}"]
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _url.scheme == "https"
    if SECURE_SSL_REDIRECT:
        SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
        SECURE_SSL_HOST = _url.netloc
        # A load balancer and Prometheus reach each machine directly.
        SECURE_REDIRECT_EXEMPT = ["^healthz$", "^metrics$"]
        SECURE_HSTS_SECONDS, SECURE_HSTS_INCLUDE_SUBDOMAINS, SECURE_HSTS_PRELOAD = 365 * 86400, True, True
INTERLOCK_URL = f"{_url.scheme}://{_url.netloc}" if _url else ""
INTERLOCK_PROXIES = environment.proxies()

INSTALLED_APPS = [
    "console",
    "rules_app",
    "audit_app",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "django_filters",
    "django_htmx",
    "drf_spectacular",
    "rest_framework",
]
MIDDLEWARE = [
    "console.operations.logs.access",
    "django.middleware.security.SecurityMiddleware",
    "console.server.middleware.straight_to_the_api",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "console.server.submissions.OncePerForm",
    "console.server.middleware.SignInRequired",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "audit_app.display.hidden_characters.reveal_in_pages",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "console.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "audit_app.display.filters",
                "rules_app.templatetags.rulebooks",
                "django.templatetags.static",
            ],
        },
    }
]


class FormRenderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


FORM_RENDERER = "console.settings.FormRenderer"
STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
WHITENOISE_USE_FINDERS = True
DATA_UPLOAD_MAX_NUMBER_FIELDS = 25_000

AUTH_USER_MODEL = "console.User"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "console.accounts.permissions.RoleBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
SESSION_COOKIE_AGE = 12 * 60 * 60
CSRF_FAILURE_VIEW = "console.server.errors.csrf_failure"
AXES_FAILURE_LIMIT = "console.accounts.lockouts.tries_allowed"
AXES_CLIENT_IP_CALLABLE = "console.accounts.lockouts.source_of"
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_LOCKOUT_TEMPLATE = "console/accounts/locked_out.html"
AXES_RESET_ON_SUCCESS = True
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["rules_app.api.authentication.KeyAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rules_app.api.authentication.KeyReachesAgent"],
    "DEFAULT_THROTTLE_CLASSES": ["rules_app.api.authentication.KeyRate"],
    "DEFAULT_PARSER_CLASSES": ["rules_app.api.bodies.ExactJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rules_app.api.bodies.ExactJSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "rules_app.api.errors.handle",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Interlock",
    "DESCRIPTION": "The gate between an agent and its tools.",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "ENUM_NAME_OVERRIDES": {
        "RequestStatus": "rules_app.api.serializers.STATUSES",
        "ExecutionStatus": "rules_app.api.serializers.EXECUTION_STATUSES",
    },
}

INTERLOCK_LOG_FORMAT = environment.choice("INTERLOCK_LOG_FORMAT", "plain", "json")
_LOG_LEVEL = environment.choice("INTERLOCK_LOG_LEVEL", "warning", "info").upper()
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"()": f"console.operations.logs.{INTERLOCK_LOG_FORMAT.capitalize()}"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # Libraries log only warnings, because their other lines include URLs with customers' values.
    "loggers": {"django.request": {"level": "ERROR"}, "interlock.access": {"level": _LOG_LEVEL}},
}
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
