from django.urls import path

from . import views

urlpatterns = [
    path("events/<int:event_id>/grid/", views.recorded_grid, name="recorded-grid"),
]
