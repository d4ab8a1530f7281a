from django.urls import path

from . import views

urlpatterns = [
    path("banner/", views.banner, name="banner"),
    path("rulebook.<slug:ending>", views.download, name="download"),
    path("copy/", views.copy, name="copy"),
    path("discard/", views.discard, name="discard"),
    path("update/", views.update, name="update"),
]
