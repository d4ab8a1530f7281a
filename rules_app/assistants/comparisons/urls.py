from django.urls import path

from . import views

urlpatterns = [
    path("", views.start, name="start-comparison"),
    path("<int:comparison_id>/", views.comparison, name="comparison"),
]
