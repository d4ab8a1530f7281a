from django.contrib.auth.views import LogoutView
from django.urls import path

from . import single_sign_on, views

urlpatterns = [
    path("sign-in/", views.SignIn.as_view(), name="sign-in"),
    path("sso/", single_sign_on.begin, name="sso"),
    path("sso/return/", single_sign_on.finish, name="sso-return"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("password/", views.change_password, name="password"),
    path("users/", views.users, name="users"),
    path("users/<int:user_id>/", views.user, name="user"),
    path("users/<int:user_id>/password/", views.reset_password, name="reset-password"),
    path("agents/<slug:slug>/people/", views.people, name="people"),
]
