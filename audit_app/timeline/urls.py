from django.urls import path

from . import views

urlpatterns = [path("audit/requests/<uuid:request_id>/", views.request_page, name="audit-request")]
