from django.urls import path

from . import views

urlpatterns = [
    path("runs/", views.runs, name="runs"),
    path("runs/new/", views.new_run, name="new-run"),
    path("runs/<uuid:run_id>/", views.run_page, name="run"),
    path("runs/<uuid:run_id>/stop/", views.stop, name="stop-run"),
    path("runs/<uuid:run_id>/requests/<uuid:request_id>/", views.answer_hold, name="answer-run"),
    path("v/<int:number>/run/", views.simulate_run, name="simulate-run"),
]
