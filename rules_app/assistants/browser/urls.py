from django.urls import path

from . import views

urlpatterns = [
    path("browser/", views.browser_settings, name="browser"),
    path("browser/allow/", views.allow_origin, name="allow-origin"),
    path("browser/remove/", views.remove, name="remove-from-browser"),
    path("screenshots/<int:screenshot_id>.jpg", views.screenshot, name="screenshot"),
    path("requests/<uuid:request_id>/screenshots/", views.request_screenshots, name="request-screenshots"),
]
