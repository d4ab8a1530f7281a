from django.urls import path

from . import views

urlpatterns = [
    path("", views.scans, name="scans"),
    path("<uuid:scan_id>/", views.scan, name="scan"),
    path("<uuid:scan_id>/steer/", views.steer, name="steer-scan"),
    path("<uuid:scan_id>/mark/", views.mark, name="mark-finding"),
]
