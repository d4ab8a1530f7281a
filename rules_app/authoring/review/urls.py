from django.urls import path

from . import views

urlpatterns = [
    path("review/", views.review, name="review"),
    path("review/submit/", views.submit, name="submit"),
    path("review/approve/", views.approve, name="approve"),
    path("review/send-back/", views.send_back, name="send-back"),
    path("review/comment/", views.comment, name="comment"),
    path("publish/", views.publish, name="publish"),
    path("restore/", views.restore, name="restore"),
]
