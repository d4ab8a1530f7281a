from django.urls import path

from . import chat_views, views

urlpatterns = [
    path("simulator/", views.simulator, name="simulator"),
    path("simulator/save/", views.save, name="save-scenario"),
    path("simulator/expression/", views.try_expression, name="try-expression"),
    path("chat/", chat_views.chat, name="chat"),
    path("chat/send/", chat_views.send, name="chat-send"),
    path("chat/save/", chat_views.save, name="chat-save"),
    path("matrix/", views.matrix, name="matrix"),
]
